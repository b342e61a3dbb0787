def count_primes(limit: int) -> int:
    is_prime = []
    for _ in range(limit):
        is_prime.append(True)
    count = 0
    for i in range(2, limit):
        if not is_prime[i]:
            continue
        count += 1
        multiple = i * i
        while multiple < limit:
            is_prime[multiple] = False
            multiple += i
    return count


print(sum(count_primes(2000000) for _ in range(25)))
