"""What the File and What If menus do."""
