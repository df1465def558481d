"""The Chat page with a whole request: tool calls, tools and arguments."""

import json

from driver import said_in

from bpe_explorer.ui.panel_id import PanelId

CALL = {"type": "function", "function": {"name": "weather", "arguments": {"city": "Paris"}}}
REQUEST = {
    "messages": [
        {"role": "user", "content": "Weather?"},
        {"content": None, "role": "assistant", "tool_calls": [CALL]},
    ],
    "chat_template_kwargs": {"enable_thinking": False},
    "add_generation_prompt": False,
}


def chat_page(user):
    return user.choose("Chat Templates").settle().panel(PanelId.COMPARE).chat


def test_a_request_is_shown_and_kept_even_while_its_json_is_broken(student, launch, tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(REQUEST))
    page = chat_page(student)
    student.answer_dialogs(tmp_path / "chat.json").click(page.open).settle()
    question, call = page.messages.editors
    assert call.other_keys.isVisible() and not question.other_keys.isVisible()
    assert call.message.as_json(2) == REQUEST["messages"][1]
    assert "enable_thinking" in page.arguments.true_text() and not page.asks_for_reply.isChecked()
    assert 'the same without "enable_thinking" and a message\'s "tool_calls"' in said_in(page.tokens)

    student.click(question.more).type_in(question.other_keys, '{"name": ')
    assert page.sheet is None
    before = (page.messages.messages, page.arguments.true_text(), False)
    student.window.close()
    page = chat_page(launch())
    assert (page.messages.messages, page.arguments.true_text(), page.asks_for_reply.isChecked()) == before


def test_messages_that_the_release_saved_are_back(launch, tmp_path):
    (tmp_path / "config").mkdir()
    saved = json.dumps([{"role": "user", "content": "Mine"}])
    (tmp_path / "config/settings.ini").write_text(f"[General]\nchat={json.dumps(saved)}\n")
    (message,) = chat_page(launch()).messages.messages
    assert message.as_json(1) == {"role": "user", "content": "Mine"}


def test_the_tab_key_goes_through_the_messages_before_the_buttons(student):
    page = chat_page(student)
    student.click(page.add)
    first, second, added = page.messages.editors
    first.content.setFocus()
    assert student.press("Tab").window.focusWidget() is second.role
    past_a_message = ["Tab"] * 4  # A message has a role, two buttons and a text.
    assert student.press(*past_a_message).window.focusWidget() is added.role
    assert student.press(*past_a_message).window.focusWidget() is page.add
