"""What the command line and the web app need in addition to the public functions. It is not for users' programs.

The modules that the command line imports must defer their heavy imports, so that `paretoshop --help` stays quick.
"""
