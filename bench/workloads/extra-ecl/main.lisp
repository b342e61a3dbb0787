;;; A ledger in ECL's bytecode interpreter: CLOS instances, generic functions, conditions, and
;;; entries that pass through the printer and the reader.
(defclass account () ((name :initarg :name :reader name)
                      (balance :initform 0 :accessor balance)
                      (entries :initform (make-array 0 :adjustable t :fill-pointer 0) :reader entries)))
(defclass savings (account) ())
(define-condition overdrawn (error) ((account :initarg :account :reader overdrawn-account)))

(defgeneric post (account amount memo))
(defmethod post ((a account) amount memo)
  (incf (balance a) amount)
  (when (> (length (entries a)) 20) (setf (fill-pointer (entries a)) 0))
  (vector-push-extend (cons amount memo) (entries a)))
(defmethod post :before ((a savings) amount memo)
  (when (minusp (+ (balance a) amount)) (error 'overdrawn :account a)))

(defvar *seed* 31)
(defun rand (n) (mod (ash (setf *seed* (mod (* *seed* 48271) 2147483647)) -4) n))

(defun main (&optional (postings 60000))
  (let ((accounts (make-hash-table :test #'equal)) (refused 0) (total 0))
    (dotimes (i postings)
      (destructuring-bind (name amount . memo)
          (read-from-string (format nil "(\"acct-~36R\" ~D/100 :invoice ~R)"
                                    (rand 8000) (- (rand 90000) 40000) (rand 100)))
        (let ((account (or (gethash name accounts)
                           (setf (gethash name accounts)
                                 (make-instance (if (evenp i) 'account 'savings) :name name)))))
          (handler-case (post account amount (string-capitalize (princ-to-string memo)))
            (overdrawn () (incf refused))))))
    (loop for account being the hash-values of accounts
          do (incf total (+ (balance account)
                            (reduce #'+ (entries account) :key (lambda (e) (length (cdr e)))))))
    (format t "accounts ~D refused ~D total ~D~%" (hash-table-count accounts) refused total)))
