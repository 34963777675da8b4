# The source of suite.jsonl. After an edit here, run: pbench author build FOLDER
# Set an entry's status to "confirmed" once you have checked it, or to "rejected" to leave it out.
format: 2
suite_digest: 5fc772f702e18c6c1743
---
id: bill.png
image: bill.png
status: confirmed
category: document
group: elm
critical: true
caption: |-
  A receipt from Elm Cafe, number 007.
  The total is $12.50.
must_right:
- says: [Elm Cafe]
- says: [12.50, 007]
easy_wrong:
- never_says: ['12.80']
- Must not mention a tip.
dropped:
- 'The golden caption fails it: says "invoice"'
models: [ada, bo, cy]
image_digest: 623210167553939c87ed
pool_digests: [1a2b3c4d]
---
id: chart.png
image: chart.png
status: confirmed
caption: A bar chart of sales.
must_right:
- says: [bar chart]
image_digest: cc57fc1903e444cf6a72
decision: 5f0c1d9e7a42
---
id: blurred.png
image: blurred.png
status: rejected
---
id: wall.png
image: wall.png
status: discarded
reason: 'Too sparse: rated 1 for complexity and 1 for informativeness, where natural-scene needs 4
  and 3.'
---
id: phone.heic
image: phone.heic
status: failed
reason: image "phone.heic" cannot be read.
