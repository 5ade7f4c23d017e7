package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/config"
	"github.com/mcp-connectors/mcp-connectors/connector"
)

const reachTimeout = 5 * time.Second

// checkReach sees that a REST connector's service answers at all. It sends no
// credential. A remote connector shows as much by listing its tools.
func (h *Host) checkReach(ctx context.Context, c *connector.Connector) []Finding {
	origins := c.Definition().Origins
	if h.defined[c.ID()].entry.Use == config.Remote || len(origins) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, reachTimeout, errors.New("no answer within "+reachTimeout.String()))
	defer cancel()
	if err := head(ctx, origins[0]); err != nil {
		return []Finding{{Fail, c.ID(), fmt.Sprintf("%s cannot be reached: %v", origins[0], err), "check baseURL, the network and HTTPS_PROXY"}}
	}
	return nil
}

func head(ctx context.Context, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return err
	}
	answer, err := http.DefaultTransport.RoundTrip(req) // A redirect is an answer too.
	if err != nil {
		return err
	}
	return answer.Body.Close()
}
