"""`wsctl peers`."""

COMMANDS = {
    "add": "peers.declare:add",
    "remove": "peers.declare:remove",
    "list": "peers.declare:list_",
    "connect": "peers.declare:connect",
    "suggest": "peers.suggest:suggest",
}
