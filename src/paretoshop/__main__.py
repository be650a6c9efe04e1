from paretoshop.cli import main

main()
