# Two agents with their test cases. With BERTH_URL and BERTH_TOKEN set:
#
#   berth apply examples/support-desk/berth.yaml
#   berth eval greeter    # needs no model
#   berth eval support    # needs Ollama, or another provider below

providers:
  local:
    kind: openai-compatible
    baseUrl: http://localhost:11434/v1
    # apiKey: { env: MODEL_API_KEY }

agents:
  greeter:
    name: Greeter
    description: Says it back.
    runtime: { kind: module, name: echo }
    cases:
      - { name: greets, message: hello, expect: { contains: hello } }

  support:
    name: Support
    description: Answers questions about returns.
    runtime:
      kind: model
      provider: local
      model: llama3.2
      instructions: { file: support.md }
    cases:
      - name: knows the time limit
        message: How long do I have to return a lamp?
        expect: { contains: 30 days, maxSeconds: 60 }
      - name: reads a receipt
        message: What is my order's number?
        files: [{ file: receipt.txt }]
        expect: { matches: "A-?1042" }
      - name: promises no refund for a used item
        conversation:
          - I bought a lamp last week.
          - I have used it every day. Can I have my money back?
        expect:
          rubric: Says politely that used items cannot be returned.
