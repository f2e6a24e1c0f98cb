package cli

// finding is one line of doctor's report.
type finding struct {
	Subject string `json:"subject"`
	Status  string `json:"status"`
	Detail  string `json:"detail"`
	Hint    string `json:"hint,omitempty"`
}

// The statuses of a finding.
const (
	statusOK      = "ok"
	statusWarning = "warning"
	statusFault   = "fault"
)
