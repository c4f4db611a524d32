"""Stored JSON and buttons outlive the code that made them, so their shapes change only on purpose."""

from dataclasses import MISSING, fields

import pytest

from bot.chat import buttons
from bot.chat.incoming import Attachment
from bot.features.all import FEATURES
from bot.features.retry import FEATURE as RETRY
from bot.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from bot.runtime.access import Audience
from bot.runtime.feature import Feature, Features
from bot.runtime.queued import News, QueuedMessage, Tapped
from bot.runtime.turn import Hold, Slot, Source, Turn
from storage.confirmation_records import Doubt, Line, Outcome, Proposal
from storage.conversations import Prompt
from storage.json_text import dump, load, load_record
from storage.offers import Choice, Offered
from storage.outbox import OutboxBody
from storage.outreach import Body
from storage.step_records import Progress, StepRun
from storage.uploads import StoredFile
from storage.watches import Target

# A field with ? has a default. Adding one of those is safe; any other change needs a migration.
RECORDS = {
    Proposal: "tool title sentences fingerprint arguments bound preview identity requester approver_role repeats?"
    " replaces? restored? doubts? titles? lookups? computed? lines? buttons? labels? currency? bind_only? files?"
    " is_part_of_sum? is_customers? sets? question?",
    Line: "label text items? covers?",
    StoredFile: "handle name content_type size",
    Doubt: "argument value origin",
    Outcome: "why? text? result? detail? milliseconds? restored?"
    " is_announced? unchanged_at? baseline? now? read_error? read_at? progress? by? is_late?"
    " is_forgotten? resumes? texts? named? offered? offer_token?",
    Progress: "runs? left? is_restored?",
    StepRun: "step item is_undo tool label is_write undone_with? state? values? result? error? reserved? started_at?"
    " resumes?",
    Turn: "id rounds? sources? reply? slots? context_tokens? ends_quietly? has_checked_account? is_scheduled?"
    " sent_back? look_ups? tap?",
    Slot: "content? is_error? needs? is_write? audiences? doubts? hold? card?",
    Hold: "token addresses is_allowed? expires_at?",
    Source: "title outcome heading? raw_result? credit? audiences? is_partial? is_read? offered?",
    Tapped: "button tool arguments question?",
    Offered: "choices? left_out? audiences? is_personal? question?",
    Choice: "label url? tool? arguments? fingerprint? seconds?",
    Prompt: "kind id? name? token?",
    UserMessage: "text sent_at? images? speaker?",
    AssistantMessage: "text calls? origin? opaque? unchecked?",
    ToolCall: "id name arguments",
    ToolResult: "call_id name content is_error? card?",
    QueuedMessage: "text? sent_at? message_id? attachment? data? image? picture_id? schedule?",
    Attachment: "kind file_id? name? mime_type? size? seconds?",
    Body: "kind settings facts only?",
    News: "text about? audiences? source?",
    Audience: "tool offered_to role_sets? identity? show_results? rules? fingerprint?",
    OutboxBody: "text? entities? reply_markup? message_thread_id? message_id? from_chat_id? caption? scope? commands?"
    " photos? name? content?",
    Target: "arguments field? equals? above? below?",
}
TASKS = {
    "attachment": RECORDS[QueuedMessage],
    "timezone": RECORDS[QueuedMessage],
    "edit": "id arguments name?",
    "read again": "id",
    "read after write": "id",
    "show pictures": "id",
    "show file": "id handle reader_id audience",
    "mail code": "code to",
    "announce hand-off": "",
    "export": "part? cards? conversation_id? message_id? has_checked_account? upload_id?",
    "forget": "messages audit",
    "try notice": "name",
}
BUTTONS = {
    "c:Ab-_1:y": buttons.CardButton("Ab-_1", buttons.Decision.CONFIRM),
    "c:Ab:e:0": buttons.CardButton("Ab", buttons.Decision.EDIT, 0),
    "read:y:Ab": buttons.HeldReadButton("y", "Ab"),
    "retry:Ab": buttons.RetryButton("Ab"),
    "forget:n:Ab": buttons.ForgetButton("n", "Ab"),
    "reminder:7": buttons.CancelReminderButton(7),
    "watch:7": buttons.CancelWatchButton(7),
    "timezone:America/New_York": buttons.TimezoneButton("America/New_York"),
    "handoff:1:2": buttons.EndHandoffButton(1, 2),
}


def shape(record):
    return " ".join(
        one.name + "?" * ((one.default, one.default_factory) != (MISSING, MISSING)) for one in fields(record)
    )


def test_stored_records_keep_their_shapes():
    assert {record: shape(record) for record in RECORDS} == RECORDS
    assert {name: shape(task.body) for name, task in FEATURES.tasks.items()} == TASKS


@pytest.mark.parametrize(("text", "data"), BUTTONS.items())
def test_buttons_that_are_already_in_chats_keep_their_meaning(text, data):
    assert (buttons.parse(text), buttons.pack(data)) == (data, text)


def test_every_button_has_its_handler():
    assert {kind.__name__ for kind in buttons.ButtonData.__args__} == FEATURES.taps.keys()


@pytest.mark.parametrize(
    "text", ["", "c", "c:a", "c:a:?", "c:a\0:y", "c:a:e:-1", "c:a:e:1:2:3", "watch:" + "9" * 30, "x:1"]
)
def test_data_that_no_button_carries_is_nothing(text):
    assert buttons.parse(text) is None


@pytest.mark.parametrize(
    "claimant",
    [RETRY, Feature(commands=[FEATURES.commands["help"]]), Feature(tasks=[FEATURES.tasks["edit"]])],
)
def test_two_features_cannot_claim_one_name(claimant):
    with pytest.raises(ValueError, match="two features claim"):
        Features(claimant, claimant)


@pytest.mark.parametrize("digits", ["5", "0.1", "9007199254740993", "18446744073709551617", "0.12345678901234567891"])
def test_a_watch_keeps_every_digit_of_its_threshold(digits):
    stored = dump(Target({}, above=load(digits), below=load(digits)))
    assert dump(load_record(Target, stored)) == stored
