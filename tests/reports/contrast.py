"""How well a page's text stands out, by WCAG's ratio."""

_MEASURE = """() => {
    const linear = (c) => (c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4);
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
        .map((c, i) => [.2126, .7152, .0722][i] * linear(c / 255))
        .reduce((a, b) => a + b, .05);
    const behind = (e) => {
        const colour = getComputedStyle(e).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : light(colour);
    };
    const faint = [...document.querySelectorAll("body *")].filter((e) => {
        const ratio = light(getComputedStyle(e).color) / behind(e);
        return e.textContent.trim() && Math.max(ratio, 1 / ratio) < 4.5;
    });
    return [behind(document.body) > .5, faint.map((e) => e.outerHTML.slice(0, 80))];
}"""


def faint_text(page, scheme):
    """What has less than the 4.5 to 1 that WCAG asks, once the page is "light" or "dark"."""
    page.emulate_media(color_scheme=scheme)
    is_light, faint = page.evaluate(_MEASURE)
    assert is_light == (scheme == "light")
    return faint
