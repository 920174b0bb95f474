import pytest
from anthropic.lib.tools import ToolError


@pytest.fixture
def tool(customer):
    return lambda command, **arguments: customer.memory_tool().call({"command": command, **arguments})


def text_of(tool, path, **range):
    return "\n".join(line.split("\t", 1)[1] for line in tool("view", path=path, **range).split("\n")[1:])


@pytest.mark.parametrize(
    "text", ["", " \n\n", "a\r\nb", "\ufeffUser: 你好\n\t__init__.py  \n", "x y\n" * 50_000], ids=len
)
def test_a_file_reads_back_exactly(tool, text):
    assert tool("create", path="/memories/a.md", file_text=text) == "File created successfully at: /memories/a.md"
    assert text_of(tool, "/memories//./a.md") == text


def test_files_are_edited_moved_found_and_deleted(tool, customer, shop, holds):
    tool("create", path="/memories/cases/7/log.md", file_text="The kettle leaks.\npassword: hunter2hunter2\n")
    assert "     1\tThe teapot leaks." in tool(
        "str_replace", path="/memories/cases/7/log.md", old_str="kettle", new_str="teapot"
    )
    tool("insert", path="/memories/cases/7/log.md", insert_line=0, insert_text="# Case\n")
    tool("rename", old_path="/memories/cases", new_path="/memories/done")
    assert [row.split("\t")[1] for row in tool("view", path="/memories").split("\n")[1:]] == [
        "/memories",
        "/memories/done/",
        "/memories/done/7/",
    ]
    assert text_of(tool, "/memories/done/7/log.md", view_range=[2, 3]) == "The teapot leaks.\npassword: [REDACTED]"
    assert customer.search("茶壶漏水")[0].ref == "/memories/done/7/log.md"
    assert "done" not in shop.for_user("other").memory_tool().call({"command": "view", "path": "/memories"})
    tool("delete", path="/memories/done")
    assert not any(map(holds, ["kettl", "teapot", "hunter2"]))


@pytest.mark.parametrize(
    "command, arguments",
    [
        *[
            ("create", dict(path=path, file_text=""))
            for path in [
                "/etc/x",
                "/memories/../x",
                "/memoriesx/y",
                "memories/x",
                "/memories/%2E%2E/x",
                "/memories/..\\x",
                "/memories",
                "/memories/d",
                "/memories/d/a",
                "/memories/d/a/b",
            ]
        ],
        ("create", dict(path="/memories/big", file_text="x" * 2**21)),
        ("view", dict(path="/memories/missing")),
        ("view", dict(path="/memories/d/a", view_range=[9, 10])),
        ("str_replace", dict(path="/memories/d/a", old_str="one", new_str="")),
        ("str_replace", dict(path="/memories/d/a", old_str="two", new_str="")),
        ("insert", dict(path="/memories/d/a", insert_line=3, insert_text="x")),
        ("insert", dict(path="/memories/d", insert_line=0, insert_text="x")),
        ("delete", dict(path="/memories/")),
        ("rename", dict(old_path="/memories/d", new_path="/memories/d/e")),
        ("rename", dict(old_path="/memories/d/a", new_path="/memories/d")),
        ("shred", dict(path="/memories/d")),
    ],
)
def test_a_refusal_changes_nothing(tool, customer, command, arguments):
    tool("create", path="/memories/d/a", file_text="one\none\n")
    before = customer.export()
    with pytest.raises(ToolError):
        tool(command, **arguments)
    assert customer.export() == before
