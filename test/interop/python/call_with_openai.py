"""Talks to an agent with the official OpenAI client. Arguments: BASE_URL KEY MANUAL_SNIPPET."""

import contextlib
import io
import json
import os
import sys

import openai

os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"], snippet = sys.argv[1:]
with contextlib.redirect_stdout(io.StringIO()) as printed:
    exec(snippet)

client = openai.OpenAI()
model = client.models.retrieve(client.models.list().data[0].id).id
messages = [{"role": "user", "content": "Weather?"}]
asked = client.chat.completions.create(model=model, messages=messages)
messages += [asked.choices[0].message, {"role": "user", "content": "Oslo"}]
with client.chat.completions.stream(model=model, messages=messages, stream_options={"include_usage": True}) as stream:
    answered = stream.get_final_completion()

try:
    client.chat.completions.create(model=model, messages=[{"role": "user", "content": "Fail"}])
    failure = None
except openai.APIStatusError as error:
    failure = [error.status_code, error.code]

result = {
    "printed": printed.getvalue(),
    "question": asked.choices[0].message.content,
    "answer": answered.choices[0].message.content,
    "sameTask": asked.id == answered.id,
    "outputTokens": answered.usage.completion_tokens,
    "failure": failure,
}
print("RESULT", json.dumps(result))
