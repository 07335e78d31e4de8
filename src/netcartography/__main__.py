from netcartography.cli import main

main()
