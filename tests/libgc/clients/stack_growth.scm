;; Each thread grows its VM stack many times, while the others allocate and start collections.
(use-modules (ice-9 threads))

(define (build-list length)
  (if (zero? length) '() (cons length (build-list (- length 1)))))

(define (sum-list) (apply + (build-list 50000)))

(define (run-round round)
  (apply + (map join-thread (map (lambda (index) (call-with-new-thread sum-list)) (iota 8)))))

(display (apply + (map run-round (iota 5))))
