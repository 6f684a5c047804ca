# What every client must do. test_cases.py runs each case on each client, against a real gateway
# with the starter policy.
#
# client:   its `timeout`, in seconds, and its `retries` (3 unless given)
# steps:    in order. `refund` calls a guarded tool with that amount, and `answer` checks an answer
#   wait:     seconds to wait for an approval
#   throws:   what the tool throws: `Error` or `NoEffect`
#   pads:     the length of the tool's output
#   network:  what happens to each of the step's requests. See `Network` for the words
#   gives:    `ok`, or the name of the error, whose message holds `saying`
# ran:      how often the tool ran
# spent:    of the budget `refunded`
# results:  of the calls in the trace, without those that were held

a denial reaches the model, and the tool does not run:
  steps:
    - {refund: 80, gives: ok}
    - {refund: 80, gives: Denied, saying: already granted}
  ran: 1
  spent: 80
  results: [success, denied]

a lost reply is had again, and spends once:
  steps:
    - {refund: 80, network: [lose the reply, lose the request], gives: ok}
  ran: 1
  spent: 80
  results: [success]

a report whose reply is lost is recorded once:
  steps:
    - {refund: 80, throws: NoEffect, network: [pass, lose the reply], gives: NoEffect}
    - {refund: 80, gives: ok}
  ran: 2
  spent: 80
  results: [failed, success]

a 503 is tried again:
  steps:
    - {refund: 80, network: [503], gives: ok}
  ran: 1
  spent: 80
  results: [success]

a 503 that lasts allows nothing:
  client: {retries: 1}
  steps:
    - {refund: 80, network: [503, 503], gives: Unreachable, saying: "503"}
  ran: 0
  spent: 0
  results: []

a reply that comes too late is had again, and spends once:
  client: {timeout: 0.3, retries: 20}
  steps:
    - {refund: 80, network: [hold the reply], gives: ok}
  ran: 1
  spent: 80
  results: [success]

a time-out allows nothing:
  client: {timeout: 0.05, retries: 0}
  steps:
    - {refund: 80, network: [hold the request], gives: Unreachable}
  ran: 0
  spent: 0
  results: []

what is not a gateway allows nothing:
  steps:
    - {refund: 80, network: [garble], gives: Unreachable}
    - {refund: 80, network: [a login page], gives: Unreachable}
    - {refund: 80, network: [redirect], gives: Unreachable, saying: "307"}
  ran: 0
  spent: 0
  results: []

a wrong key is not tried again:
  steps:
    - {refund: 80, network: [spoil the key], gives: Refused, saying: "401"}
  ran: 0
  spent: 0
  results: []

an approval that is given later is used once:
  steps:
    - {refund: 250, gives: ApprovalPending, saying: finance must approve}
    - {refund: 250, network: [approve], gives: ok}
    - {refund: 250, gives: Denied}
  ran: 1
  spent: 250
  results: [success, denied]

an approval is waited for:
  steps:
    - {refund: 250, wait: 60, network: [pass, approve], gives: ok}
  ran: 1
  spent: 250
  results: [success]

a rejection ends the wait:
  steps:
    - {refund: 250, wait: 60, network: [pass, reject], gives: Denied, saying: Checked.}
  ran: 0
  spent: 0
  results: [denied]

a wait that runs out leaves the approval pending:
  steps:
    - {refund: 250, wait: 0.1, gives: ApprovalPending}
  ran: 0
  spent: 0
  results: []

a tool that throws may have had its effect:
  steps:
    - {refund: 80, throws: Error, gives: Error}
    - {refund: 80, gives: Denied}
  ran: 1
  spent: 80
  results: [pending, denied]

a report that cannot be delivered goes before the next step:
  client: {retries: 0}
  steps:
    - {refund: 80, network: [pass, lose the request], gives: ok}
    - {answer: Done., network: [503], gives: Unreachable}
    - {answer: Done., gives: ok}
  ran: 1
  spent: 80
  results: [success]

an output that is too large is left out of its report:
  steps:
    - {refund: 80, pads: 200000, gives: ok}
  ran: 1
  spent: 80
  results: [success]

a report that a proxy finds too large does not block the run:
  steps:
    - {refund: 80, network: [pass, 413], gives: ok}
    - {answer: Done., gives: ok}
  ran: 1
  spent: 80
  results: [success]

an allow stands beside fields and values that the client does not know:
  steps:
    - {refund: 80, network: [add fields, add fields], gives: ok}
  ran: 1
  spent: 80
  results: [success]

a decision that the client does not know is a denial:
  steps:
    - {refund: 250, wait: 60, network: [decide defer], gives: Denied}
    - {refund: 250, network: [decide Allow], gives: Denied}
    - {refund: 250, network: [decide allow_once], gives: Denied}
  ran: 0
  spent: 0
  results: []
