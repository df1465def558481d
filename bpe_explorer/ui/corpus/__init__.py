"""The Corpus tab, which shows the corpus's own text, coloured by token.

`tab.py` puts it together. `reading.py` fetches a *page* at a time, which is a few screens of text around one
place. `page_view.py` shows that page, and `scrolling.py` swaps the pages so that they scroll as one text.
"""
