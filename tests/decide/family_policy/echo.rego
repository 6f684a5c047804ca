package esclusa.rules.tool.echo

flag contains {"code": "run", "message": json.marshal(input.run)} if input.call.name == "echo"
