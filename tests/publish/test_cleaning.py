from pathlib import Path

import pytest

from benchbook.publish.cleaning import clean_html, without_paths, without_secrets


@pytest.mark.parametrize(
    ("html", "kept"),
    [
        ("<b onclick=x>a</b><script>b</script><style>c</style>", "<b>a</b>"),
        ('<a href="javascript:x">a</a>', "<a>a</a>"),
        ('<img src="https://example.org/a.png">', "<img>"),
        ('<meta http-equiv="refresh" content="0;url=x"><form>a</form>', "a"),
        ("<!-- a --><p>&lt;i&gt;", "<p>&lt;i&gt;</p>"),
        ('<a href="data:text/html,x">a</a></div><b>b', "<a>a</a><b>b</b>"),
        ('<img src="data:image/png;base64,eyJ">', '<img src="data:image/png;base64,eyJ">'),
        (
            '<table><tr><td title="pwd=abc">password=a&amp;b</td><td>1</td></tr></table>',
            '<table><tbody><tr><td title="pwd=***">password=***</td><td>1</td></tr>'
            "</tbody></table>",
        ),
    ],
)
def test_only_plain_markup_is_kept(html, kept):
    assert clean_html(html) == f"<div>{kept}</div>"


def test_secrets_are_hidden_by_name_and_by_form_but_images_stay():
    image = "iVBOR/eyJ" + "a" * 40
    value = {"labels.db_password": "abc", "notes": ["mysql://u:abc@h"], "image/png": image}
    assert without_secrets(value) == {
        "labels.db_password": "***",
        "notes": ["mysql://u:***@h"],
        "image/png": image,
    }


def test_only_whole_paths_are_renamed():
    places = {Path("/home/ann"): "~", Path("/home/ann/study"): ".", Path("/data"): "."}
    text = "/home/ann/study/a.log /home/ann/b /home/anna x/home/ann /data/c"
    assert without_paths(text, places) == "./a.log ~/b /home/anna x/home/ann /data/c"
