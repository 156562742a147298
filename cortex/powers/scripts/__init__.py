"""Works out what a script can do from its syntax tree. Nothing here runs one."""
