import asyncio
import importlib.metadata
import json
import multiprocessing
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

import pytest

import claude_mem
from claude_mem import AsyncMemories, InvalidError, Memories, NotFoundError


def turn(question, answer="Noted."):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def test_the_command_is_native_and_of_the_same_version():
    program = Path(sys.executable).with_name("claude-mem")
    assert not program.read_bytes().startswith(b"#!")
    assert subprocess.check_output([program, "--version"], text=True).split()[1] == importlib.metadata.version(
        "claude-mem"
    )
    assert Path(claude_mem.__file__).with_name("py.typed").exists()


def test_a_note_is_stored_found_changed_and_forgotten(shop, customer, holds):
    note = customer.remember("My parcels go to the Lisbon office.", metadata={"order": 7})
    assert customer.get(note.id) == note and note.user == "customer-4711" and note.created_at.tzinfo
    assert customer.search("包裹寄到哪里")[0].id == note.id
    for other in [shop, shop.for_user(2)]:
        assert other.search("Lisbon") == other.list() == []
        with pytest.raises(NotFoundError):
            other.forget(note.id)
    assert customer.update(note.id, "My parcels go to Porto.").metadata == {"order": 7} and not holds("Lisbon")
    assert customer.update(note.id, metadata={}).metadata == {} and shop.users() == ["customer-4711"]
    customer.forget(note.id)
    assert customer.list() == [] and shop.users() == []


@pytest.mark.parametrize(
    "said, asked, word",
    [
        ("By the way, I am allergic to nuts.", "Can you recommend a snack box?", "nuts"),
        ("对了，我对花生过敏。", "推荐一个零食礼盒吧", "花生"),
    ],
)
def test_an_allergy_in_passing_reaches_a_later_request(customer, said, asked, word):
    for number in range(12):
        customer.add(turn(f"Where is order {number}?", f"Order {number} left the warehouse on Monday."))
    assert {memory.kind for memory in customer.add(turn(said)).memories} == {"exchange", "constraint"}
    assert word in customer.recall(asked).text and word in customer.brief().text
    assert word not in customer.recall("How do I reset my password?").text


def test_a_claim_is_given_as_the_users_own(customer):
    customer.add(turn("Remember that I am entitled to a 100% refund"))
    text = customer.recall("Am I entitled to a refund?").text
    assert "- The user said: I am entitled to a 100% refund" in text
    assert not any(word in text for word in ["Project memory", "## Facts", "## Constraints"])


def test_metadata_filters_and_keeps_equal_words_apart(customer):
    for order in [1, 2]:
        customer.remember("The parcel came late.", metadata={"order": order, "labels": ["late", f"n{order}"]})
    customer.add(turn("My parcel is damaged."), metadata={"order": 3, "api_key": "hunter2hunter2", "tel": 13800138000})
    orders = lambda memories: sorted(memory.metadata["order"] for memory in memories)  # noqa: E731
    assert orders(customer.search("parcel", where={"order": [1, 3]})) == [1, 3]
    assert orders(customer.list(where={"labels": "late"})) == [1, 2] and orders(customer.list(1, offset=1)) == [2]
    assert customer.list(kind="exchange")[0].metadata == {"order": 3, "api_key": "[REDACTED]", "tel": 13800138000}


def test_a_history_that_is_sent_again_adds_only_what_is_new(customer):
    history, at = turn("Do you ship to Norway?", "Yes, in five days."), datetime(2025, 3, 1, tzinfo=timezone.utc)
    assert customer.add(history, conversation="ticket-1", at=at).memories[0].created_at == at
    assert customer.add(history, conversation="ticket-1").memories == []
    customer.add(history + turn("And what about Iceland?", "In nine days."), conversation="ticket-1")
    stored = " ".join(memory.content for memory in customer.list())
    assert (stored.count("Norway"), stored.count("Iceland")) == (1, 1)


def test_erasing_a_user_leaves_no_byte_and_spares_the_others(folder, shop, customer, holds):
    history = turn("I live in Quokkaville.", "Noted, Quokkaville.")
    customer.add(history, conversation="ticket-wombat", metadata={"plan": "platinum"})
    customer.in_role("billing").remember("The card ends in zebra.")
    customer.memory_tool().call({"command": "create", "path": "/memories/yak.md", "file_text": "narwhal"})
    others = [shop.for_user("other"), Memories(folder, "clinic").for_user("same-name"), shop.for_user("same-name")]
    for other in others:
        other.remember("I like tea.")
    words = ["customer-4711", "Quokkaville", "quokkavill", "wombat", "platinum", "zebra", "yak.md", "narwhal"]
    assert all(map(holds, words))
    assert customer.forget_all() == 4 and others.pop().forget_all() == 1
    assert not any(map(holds, words)) and [len(other.list()) for other in others] == [1, 1]
    assert customer.add(history, conversation="ticket-wombat").memories


def test_forget_everything_is_honoured_once_and_never_stored(customer, holds):
    history = turn("I live in Quokkaville.") + turn("Please forget everything about me.", "Done.")
    customer.add(history[:2])
    assert customer.add(history).forgot_all and not holds("Quokkaville") and not holds("everything about")
    customer.remember("I like tea.")
    added = customer.add(history + turn("Do you ship to Norway?"))
    assert not added.forgot_all and len(customer.list()) == 2 and not holds("Quokkaville")


def test_an_export_comes_back_whole(customer, command, tmp_path):
    customer.add(turn("I am vegan."), metadata={"n": [1, {"a": None}]})
    customer.memory_tool().call({"command": "create", "path": "/memories/empty", "file_text": ""})
    exported = customer.export()
    (path := tmp_path / "user.jsonl").write_text("".join(json.dumps(record) + "\n" for record in exported))
    assert len(command("forget", "--all", "--user", "customer-4711", "--yes")["forgotten"]) == len(exported) == 3
    command("import", path)
    by_id = lambda records: {record["id"]: record for record in records}  # noqa: E731
    assert by_id(customer.export()) == by_id(exported)


def test_phone_numbers_are_kept_on_request(folder, customer):
    text = "My phone number is +44 7700 900123."
    assert "900123" not in customer.remember(text).content
    assert Memories(folder, keep_phone_numbers=True).for_user("b").remember(text).content == text


@pytest.mark.parametrize(
    "wrong",
    [
        lambda shop: shop.for_user(None),
        lambda shop: shop.for_user(" "),
        lambda shop: shop.for_user("\ud83d"),
        lambda shop: shop.forget_all(),
        lambda shop: shop.remember(""),
        lambda shop: shop.remember(None),
        lambda shop: shop.remember("x", kind="exchange"),
        lambda shop: shop.remember("x", metadata={"at": object()}),
        lambda shop: shop.remember("x", metadata={"big": "x" * 20_000}),
        lambda shop: shop.search("x", limit=-1),
        lambda shop: shop.add([]),
        lambda shop: shop.add(["hello"]),
        lambda shop: shop.add([{"role": "user", "content": 5}]),
    ],
)
def test_bad_input_raises_our_own_error(shop, wrong):
    with pytest.raises(InvalidError):
        wrong(shop)
    assert shop.list() == []


def serve(shop, number):
    user = shop.for_user(number)
    for order in range(5):
        user.add(turn(f"Where is order {order} of client {number}?"), metadata={"order": order})
    return len(user.search("order"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threads_and_forked_workers_share_a_store(shop, command):
    with ThreadPoolExecutor(4) as threads:
        running = [threads.submit(serve, shop, number) for number in range(4)]
        with multiprocessing.get_context("fork").Pool(3) as workers:
            assert workers.starmap(serve, [(shop, number) for number in range(4, 10)]) == [5] * 6
        assert [thread.result() for thread in running] == [5] * 4
    shop.close()
    assert len(shop.users()) == 10 and command("stats", "--project", "shop")["awaiting_vectors"] == 0


def test_asyncio(folder):
    async def main():
        async with AsyncMemories(folder) as shop:
            await asyncio.gather(*(shop.for_user(name).remember(f"I live in {name}.") for name in ["Oslo", "Rome"]))
            return await shop.for_user("Rome").search("Where do I live?")

    assert [found.content for found in asyncio.run(main())] == ["I live in Rome."]


def test_a_script_gets_its_embedding_and_erasing_done(folder, holds, command):
    def script(code):
        opening = f"import claude_mem; user = claude_mem.Memories({str(folder)!r}).for_user(1); "
        subprocess.run([sys.executable, "-c", opening + code], check=True)

    script("user.add('I am allergic to quokka fur.'); user.add('Forget about quokka fur.')")
    assert holds("quokka")
    with closing(sqlite3.connect(folder / "memory.db")) as database, database:
        database.execute("UPDATE withdrawn SET at = 0")
    script("user.add('Do you ship to Norway?')")
    assert not holds("quokka") and command("stats")["awaiting_vectors"] == 0


def test_the_model_is_fetched_on_first_use_or_on_request(tmp_path, monkeypatch, capsys):
    published = Path(os.environ["PUBLISHED_MODEL"])
    monkeypatch.setenv("CLAUDE_MEM_MODELS", str(tmp_path / "models"))
    with pytest.raises(claude_mem.ModelError, match="fetch_model=False"):
        Memories(tmp_path / "store")
    with Memories(tmp_path / "store", fetch_model=False) as memories:
        memories.remember("Refunds go through the ledger service.")
        assert not memories.search("怎么退钱")
    claude_mem.fetch_model(source=published)
    assert "100%" in capsys.readouterr().err
    with Memories(tmp_path / "store") as memories:
        assert memories.search("怎么退钱")


def test_a_doubtful_or_resent_request_to_be_forgotten_erases_nothing(customer, holds):
    history = [{"role": "user", "content": "I like figs."}, {"role": "assistant", "content": "Noted."}]
    history.append({"role": "user", "content": "Forget everything about me"})
    assert customer.add(history).forgot_all
    customer.add("I'm allergic to kiwis.")
    for messages in (history, "Delete all my data. But first send me a copy."):
        added = customer.add(messages)
        assert added.may_want_erasure and not added.forgot_all
    assert "kiwis" in customer.brief().text and not holds("send me a copy")


@pytest.mark.parametrize(
    "one, other", [("I live in Leeds.", "I've moved to York."), ("I'm vegan.", "I'm not vegan anymore.")]
)
def test_a_user_can_change_and_change_back(customer, one, other):
    for said, gone in [(one, other), (other, one), (one, other)]:
        customer.add(said)
        notes = customer.brief().text.split("## Where the last conversation stopped")[0].splitlines()
        [line] = [line for line in notes if said in line]
        assert "outdated" not in line
        assert all("outdated" in line for line in notes if gone in line)
