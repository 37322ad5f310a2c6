"""Give a dependant its one notice, and answer it once its tests have shown that it is fixed."""

from msgspec import structs

from workspace_tool.change.announce import as_mail_field
from workspace_tool.change.notice import version_of
from workspace_tool.change.release.answers import find_group_of
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.model import Release
from workspace_tool.change.release.requests import find_requests
from workspace_tool.core.context import Context
from workspace_tool.messages.broadcast import ask_again, broadcast
from workspace_tool.messages.compose import assign_uid, compose
from workspace_tool.messages.reply import UNATTENDED_VARIABLE, reply, time_after
from workspace_tool.messages.storage.groups import Audience, Update, Version
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import NOTICE_KIND
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import ready_to_write, sync_store
from wsctl_manifests.base.errors import Refused


def ensure_notice(dependant: Dependant, sender: str, subject: str) -> str:
    """Return the id of the dependant's request about the present files. Send one if it has none."""
    release, nodes = dependant.release, dependant.release.effect.graph.nodes
    context = _acting_as(release, sender)
    store = MailStore(context, "add")
    asked = dependant.asked.get(sender)
    if asked and asked.row.id and asked.is_current and asked.row.state != "withdrawn":
        with store.locked():  # An earlier run may have been killed before it had delivered it.
            sync_store(store)
        return asked.row.id
    check_sender(context)
    route = release.tree.router.route_to(nodes[sender]["info"], nodes[dependant.repo]["info"])
    version, change = _version(release, sender), release.changes.get(sender)
    field = as_mail_field(change, ()) if change else None
    earlier = find_requests(release, [sender]).notices.get(sender)
    body = _body(release, sender)
    if earlier:
        with ready_to_write(store, dry_run=False):
            group = find_group_of(store, IdIndex(store.repo, store.threads), earlier)
            assert group
            time = time_after(store, store.threads.of_group(group))
            update = Update(time, None, field, version, quiet=True)
            sent = ask_again(store, group, update, [route], dry_run=False)
    else:
        request = compose(
            context,
            subject=subject,
            body=body,
            kind=NOTICE_KIND,
            priority="normal",
            refs=(),
            key=None,
        )
        request = structs.replace(request, quiet=True, change=field or request.change)
        assign_uid(context, request)
        audience = Audience(by_files=sender in release.libraries)
        sent = broadcast(store, request, [route], audience=audience, version=version)
    result = sent.recipients[0]
    if result.id is None or result.outcome != "delivered":
        message = f"The notice from {sender} is {result.outcome}."
        raise Refused("notice-undelivered", message, f"Check the route from {sender}.")
    return result.id


def answer_done(release: Release, repo: str, request: str, commit: str | None) -> None:
    """Resolve a request in the dependant's name, with what its tests showed."""
    context = _acting_as(release, repo)
    context.env = {**context.env, UNATTENDED_VARIABLE: "edit"}
    where = f" at {commit[:12]}" if commit else ""
    body = f"`wsctl change fix` ran this repo's tests with the change, and they pass{where}."
    reply(context, request, body, resolve="done")


def _acting_as(release: Release, repo: str) -> Context:
    """Only a library's own checkout gets records. In any other repo, no tracked file changes."""
    tree = release.tree
    context = Context(release.repos.folders[repo], tree.root, env=tree.env, clock=tree.clock)
    return context if repo in release.libraries else context.keeping_git_status()


def _version(release: Release, sender: str) -> Version:
    version = version_of(release.tree, release.repos.folders[sender])
    behind = [] if sender in release.libraries else release.libraries_of(sender)
    ids = {key: release.shipped_id(key, version.members) for key in behind}
    providers = {key: id for key, id in ids.items() if id}
    return structs.replace(version, branch=release.name, providers=providers)


def _body(release: Release, sender: str) -> str:
    libraries = ", ".join(
        release.libraries_of(sender) if sender not in release.libraries else [sender]
    )
    through = "" if sender in release.libraries else f" It reaches this repo through {sender}."
    return (
        f"The branch {release.name} changes {libraries}.{through} Please make this repo work with "
        "that change. The evidence that `messages show` adds has the lines that use it, the "
        "failing tests and the diff."
    )
