import re


def load(worse=False, wordy=False):
    def generate(request):
        with open("calls.log", "a") as log:
            log.write(request.id + "\n")
        number = -1 if worse else int(re.search(r"Question (\d+)", request.text)[1])
        return f"I looked. Answer: {number}" if wordy else f"Answer: {number}"

    return generate


def ends_with(reply, answer):
    return reply.endswith(f" {answer}")
