"""Result tables and price books, as text or as workbooks."""
