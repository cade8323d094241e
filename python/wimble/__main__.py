from wimble.cli import main

main()
