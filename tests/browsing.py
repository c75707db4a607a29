"""What the tests of the report do in a browser."""

_POINT = """(y) => {
    for (const point of document.querySelectorAll(".page:not(.away) .plot .scatterlayer .point"))
        if (point.__data__.y === y && point.__data__.data) return point;
}"""
_SERIES = "plots => plots.flatMap(p => p.data.filter(t => t.visible != 'legendonly').map(t => t.y))"


def wait_for(page, place):
    page.wait_for_selector(f"body[data-ready='{place}']", state="attached")


def drawn_series(page, within=""):
    return page.locator(f"{within} .js-plotly-plot").evaluate_all(_SERIES)


def middle_of_point(page, y):
    point = page.evaluate_handle(_POINT, y).as_element()
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click_point(page, y):
    page.mouse.move(*middle_of_point(page, y), steps=3)
    page.wait_for_selector(".on-point")
    page.mouse.down()
    page.mouse.up()
