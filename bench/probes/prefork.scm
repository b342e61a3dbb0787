;;; A preforking Guile server in miniature. The parent loads a catalogue and forks workers, which
;;; answer queries from it. Once all have served, and while all still live, it prints as JSON the
;;; family's total PSS and the mean of what a worker made private.
(use-modules (ice-9 rdelim) (srfi srfi-1) (srfi srfi-9))

(define products 400000)
(define workers 4)
(define requests 150000)

(define-record-type <product> (make-product name cents tags) product?
  (name product-name) (cents product-cents) (tags product-tags))

(define catalogue (make-hash-table products))
(do ((id 0 (+ id 1))) ((= id products))
  (hashv-set! catalogue id
              (make-product (string-append "product-" (number->string id))
                            (modulo (* id 7919) 10007)
                            (iota 6 id))))

(define (reply request)
  (let ((basket (map (lambda (k) (hashv-ref catalogue (modulo (* (+ request k) 40503) products)))
                     (iota 8))))
    (map (lambda (p) (list (product-name p) (* 2 (product-cents p)) (reverse (product-tags p))))
         (sort basket (lambda (a b) (< (product-cents a) (product-cents b)))))))

(define (serve)
  (let loop ((request 0) (sum 0))
    (if (= request requests)
        sum
        (loop (+ request 1)
              (fold (lambda (line sum)
                      (modulo (+ (* sum 31) (string-length (first line)) (second line)
                                 (car (third line)))
                              1000000007))
                    sum (reply request))))))

(define (rollup-kb pid field)
  (call-with-input-file (format #f "/proc/~a/smaps_rollup" pid)
    (lambda (port)
      (let loop ((words (string-tokenize (read-line port))))
        (if (string=? (first words) field)
            (string->number (second words))
            (loop (string-tokenize (read-line port))))))))

(define finish (pipe))

;; Returns the worker's pid and the port on which its answer will come.
(define (start-worker _)
  (let* ((answer (pipe)) (pid (primitive-fork)))
    (when (zero? pid)
      (close-port (cdr finish))
      (write-line (serve) (cdr answer))
      (close-port (cdr answer))
      (read-char (car finish))
      (primitive-_exit 0))
    (close-port (cdr answer))
    (cons pid (car answer))))

(gc)
(let* ((parent-kb (rollup-kb (getpid) "Rss:"))
       (start (get-internal-real-time))
       (family (map start-worker (iota workers)))
       (answers (map (lambda (worker) (read (cdr worker))) family))
       (elapsed (- (get-internal-real-time) start))
       (total (lambda (pids field) (apply + (map (lambda (pid) (rollup-kb pid field)) pids))))
       (pids (map car family)))
  (format #t "{\"answer\":~a,\"parent_rss_kb\":~a,\"private_after_serving_kb\":~a,"
          (if (apply = answers) (first answers) -1)
          parent-kb (quotient (total pids "Private_Dirty:") workers))
  (format #t "\"total_pss_kb\":~a,\"serve_ms\":~a}\n"
          (total (cons (getpid) pids) "Pss:")
          (quotient (* 1000 elapsed) internal-time-units-per-second))
  (close-port (cdr finish))
  (exit (every (lambda (pid) (zero? (cdr (waitpid pid)))) pids)))
