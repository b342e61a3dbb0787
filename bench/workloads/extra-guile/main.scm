;;; Guile's own optimising compiler, on generated procedures that are then run. It keeps
;;; persistent maps and many closures, and loads a few megabytes of modules first.
(use-modules (system base compile))

(define seed 977)
(define (rand n)
  (set! seed (modulo (* seed 48271) 2147483647))
  (modulo (ash seed -4) n))

(define (expression depth names)
  (define (inner . more) (expression (- depth 1) (append more names)))
  (define name (string->symbol (string-append "v" (number->string (length names)))))
  (if (zero? depth)
      (list-ref names (rand (length names)))
      (case (rand 5)
        ((0) (let* ((a (inner)) (b (inner name))) `(let ((,name ,a)) ,b)))
        ((1) (let* ((a (inner)) (b (inner)) (c (inner))) `(if (even? ,a) ,b (+ 1 ,c))))
        ((2) (let* ((a (inner)) (b (inner))) `(modulo (+ 7 (* ,a ,b)) 1000003)))
        ((3) (let* ((a (inner)) (b (inner name)))
               `(let loop ((i 0) (,name ,a)) (if (< i 2) (loop (+ i 1) ,b) ,name))))
        (else (let* ((a (inner)) (b (inner name)))
                `(apply + (map (lambda (,name) ,b) (list ,a 3))))))))

(define short? (pair? (cdr (command-line))))
(let loop ((i 0) (digest 0))
  (if (< i (if short? 1 16))
      (let ((procedure (compile `(lambda (x y) ,(expression (if short? 3 6) '(x y))) #:to 'value)))
        (loop (+ i 1) (modulo (+ (* digest 131) (procedure i 41)) 1000000007)))
      (format #t "digest ~a~%" digest)))
