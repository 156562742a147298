"""The methods of `Workspace`, by area. Each hands its work to a module one level up."""
