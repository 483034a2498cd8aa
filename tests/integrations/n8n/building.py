"""Small workflows for one test each."""

from itertools import pairwise


def node(name, type, version=1, credentials=None, **parameters):
    made = {"name": name, "type": type, "typeVersion": version, "position": [0, 0], "parameters": parameters}
    return made | ({"credentials": credentials} if credentials else {})


def step(credential, operation, **parameters):
    return node("Step", "n8n-nodes-reticent.reticent", 1, credential, operation=operation, **parameters)


def workflow(items, *nodes, name="Test", **attached):
    """The items go from Start through the nodes. Sub-nodes attach to the last, under their connection's type."""
    line = [node("Start", "n8n-nodes-base.manualTrigger"), *nodes]
    edges = [(a, "main", b) for a, b in pairwise(line)] + [
        (a, type, line[-1]) for type, a in attached.items()
    ]
    return {
        "name": name,
        "nodes": [*line, *attached.values()],
        "connections": {
            a["name"]: {type: [[{"node": b["name"], "type": type, "index": 0}]]} for a, type, b in edges
        },
        "pinData": {"Start": [{"json": item} for item in items]},
        "settings": {"executionOrder": "v1"},
    }


def looping(items, last, **attached):
    """The same, with the items going one at a time through Turn and the last node."""
    loop, turn = node("Loop", "n8n-nodes-base.splitInBatches", 3), node("Turn", "n8n-nodes-base.noOp")
    made = workflow(items, loop, turn, last, **attached)
    # Its first output is for when it is done.
    made["connections"]["Loop"]["main"].insert(0, [])
    made["connections"][last["name"]] = made["connections"]["Start"]
    return made


def run_step(n8n, credential, operation, items=({},), **parameters):
    return n8n.run(workflow(items, step(credential, operation, **parameters)), "Start").output("Step")
