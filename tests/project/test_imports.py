import grimp
import networkx


def test_no_modules_import_each_other_in_a_cycle():
    imports = grimp.build_graph("workspace_tool", "wsctl_graph", "wsctl_manifests", cache_dir=None)
    graph = networkx.DiGraph(
        {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    )
    assert graph.has_edge("workspace_tool.core.context", "wsctl_graph.scan")
    components = networkx.strongly_connected_components(graph)
    assert [sorted(modules) for modules in components if len(modules) > 1] == []
