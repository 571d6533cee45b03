class Account:
    def __init__(self, owner):
        self.owner = owner
        self.balance = 0
        self.entries = 0

    def deposit(self, amount):
        self.balance += amount
        self.entries += 1

    @property
    def average(self):
        return self.balance // self.entries


class Savings(Account):
    def deposit(self, amount):
        super().deposit(amount + 1)


def classes(n):
    total = 0
    for i in range(n):
        account = Savings("owner") if i % 2 else Account("owner")
        account.deposit(i)
        account.deposit(5)
        total += account.average
    return total
