from nirlab.cli import start

start()
