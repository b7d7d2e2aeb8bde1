"""The main window and the parts shared by all pages: menus, file handling, status bar, theme."""
