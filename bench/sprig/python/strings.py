def main() -> None:
    counts: dict[str, int] = {}
    seed = 1
    letter_count = 0
    for _ in range(12000000):
        seed = (seed * 1103515245 + 12345) % 2147483648
        key = f"key{seed // 65536 % 5000}"
        counts[key] = counts.get(key, 0) + 1
        for i in range(len(key)):
            if key[i] == "1":
                letter_count += 1
    print(len(counts), counts["key42"], letter_count)


main()
