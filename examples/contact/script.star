# To have each message mailed too, name an SMTP connection (Admin > Connections) and a recipient.
MAIL_CONNECTION = None
MAIL_TO = None

ADDRESS = r"[\w.+'-]+@[\w-]+(\.[\w-]+)+"

def text_of(fields, name):
    value = fields.get(name)
    return value.replace("\x00", "").strip() if type(value) == "string" else ""

def refuse(problem):
    return {"status": 400, "json": {"error": problem}}

def handle(req):
    """Stores a message from the contact form.

    Send `email`, `message` and optionally `name`, as JSON or as a form.
    """
    fields = req["json"] or req["form"] or {}
    if type(fields) != "dict":
        return refuse("Send an object with email and message.")
    name = " ".join(text_of(fields, "name").split())[:200]
    email = text_of(fields, "email")
    message = text_of(fields, "message")
    if len(email) > 254 or not re.fullmatch(ADDRESS, email):
        return refuse("Give an e-mail address that we can reply to.")
    if not message or len(message) > 10000:
        return refuse("Write a message of up to 10,000 characters.")

    platform.execute(
        "INSERT INTO contact_messages (name, email, message) VALUES (:name, :email, :message)",
        connection = "local",
        params = {"name": name, "email": email, "message": message},
    )
    if MAIL_CONNECTION:
        subject = "Contact form: " + (name or email)
        platform.email(MAIL_CONNECTION, MAIL_TO, subject, message, reply_to = email)
    return {"status": 201, "json": {"received": True}}

def test_needs_an_address():
    response = handle(testing.request(json = {"email": "nobody", "message": "Hello"}))
    assert.eq(response["status"], 400)
