"""What a reader of the report sees.

`pages` says what a site is made of; `folder` and `one_file` are its two forms. `conversion` and
`outputs` make a page of a notebook, and `runs_page` and `method_page` make the other two.
`templates/` has the markup, and `assets/` the styles and scripts.
"""
