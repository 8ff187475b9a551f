# The Processing Server's configuration. server.py fills in the variables from the environment.
process_queue:
  address: $QUEUE_HOST
  port: $QUEUE_PORT
  credentials: {username: ocrd, password: "$OCRD_PASSWORD"}
  skip_deployment: true
database:
  address: $DATABASE_HOST
  port: $DATABASE_PORT
  skip_deployment: true
# Workers are started by Compose or by hand, not over SSH.
hosts: []
# Workers reach each workspace's METS Server through the Processing Server, so they may run on any machine.
use_tcp_mets: true
internal_callback_url: $SERVER_URL
