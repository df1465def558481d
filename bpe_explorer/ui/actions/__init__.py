"""What the entries of the File, Edit and What If menus do. Buttons in the panels trigger the same actions."""
