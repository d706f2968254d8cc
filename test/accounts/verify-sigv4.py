# Prints the signature that botocore, AWS's own library for Python, gives the request on stdin.
import json
import sys
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

seen = json.load(sys.stdin)
headers = seen["headers"]
names = headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
target = urlsplit(seen["url"])
is_s3 = seen["service"] == "s3"
# S3 signs an object's name as it escapes that itself, whatever the client sent.
path = quote(unquote(target.path), safe="/~") if is_s3 else target.path
params = parse_qsl(target.query, keep_blank_values=True)
request = AWSRequest(seen["method"], f"http://{headers['host']}{path}", {name: headers[name] for name in names}, params=params)
request.context["timestamp"] = headers["x-amz-date"]
auth = (S3SigV4Auth if is_s3 else SigV4Auth)(Credentials("AKID", seen["secret"]), seen["service"], "eu-west-1")
print(auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request))
