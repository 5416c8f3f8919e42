# Gives the model your guide and the project's, its agents and skills, and a few lines on the folder.
# While this is the file's only command, a worker does it without starting a process.
kj context guide .
