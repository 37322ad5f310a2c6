"""`wsctl dispatch`: choose the repos and their order, and hand them to the dispatcher."""

from functools import cache

import networkx as nx

from workspace_tool.change.diff import uncommitted_files
from workspace_tool.change.schedule import order_graph
from workspace_tool.change.selectors import SelectedRepos, Selectors, select_repos_to_run_in
from workspace_tool.core.context import Context
from workspace_tool.hosts.dispatch.agent_run import Progress, choose_agent
from workspace_tool.hosts.dispatch.dispatcher import Dispatched, Dispatcher, Options, Targets
from workspace_tool.hosts.dispatch.queue import Providers
from workspace_tool.waking.run_files import Run
from wsctl_graph.network import keys_by_path


def dispatch(
    context: Context, selectors: Selectors, options: Options, progress: Progress
) -> Dispatched:
    """Run an agent in each selected repo that has mail to answer, until nothing is left."""
    agent = choose_agent(
        context,
        options.host,
        options.command,
        edit=options.edit,
        allowed_commands=options.allowed_commands,
        timeout=options.timeout,
    )
    selected = select_repos_to_run_in(context, selectors, follows_change=True)
    nodes = selected.graph.nodes
    folders = {nodes[key]["info"].path: folder for key, folder in selected.folders.items()}
    targets = Targets(folders, _providers_in(selected), uncommitted_files)
    result = Dispatcher(context, targets, agent, options, progress).run()
    for key, reason in selected.skipped.items():
        result.runs.append(Run(repo=key, messages=[], status="skipped", reason=reason))
        progress.on_run(result.runs[-1])
    result.findings = list(dict.fromkeys(selected.findings + result.findings))
    return result


def _providers_in(selected: SelectedRepos) -> Providers:
    # Each cycle becomes one node, so that no repo can wait for itself.
    condensed = nx.condensation(order_graph(selected))
    keys, nodes = keys_by_path(selected.graph), selected.graph.nodes

    @cache
    def providers(path: str) -> list[str]:
        components = nx.descendants(condensed, condensed.graph["mapping"][keys[path]])
        members = (key for each in components for key in condensed.nodes[each]["members"])
        return [nodes[key]["info"].path for key in members]

    return providers
