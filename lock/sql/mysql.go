package sql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-sql-driver/mysql"
)

// aYear, in seconds, stands for no limit on a wait.
const aYear = "31536000"

var mySQL = &dialect{
	connector:  mysqlConnector,
	settings:   mysqlSettings,
	lockName:   "SELECT GET_LOCK(?, " + aYear + ")",
	unlockName: "SELECT RELEASE_LOCK(?)",
	endHolder:  "KILL IS_USED_LOCK(?)",
	createRows: "CREATE TABLE IF NOT EXISTS `%s` (name BINARY(64) PRIMARY KEY, owner BINARY(64) NOT NULL) ENGINE=InnoDB",
	insertRow:  "INSERT IGNORE INTO `%s` (name, owner) VALUES (?, ?)",
	deleteRow:  "DELETE FROM `%s` WHERE name = ? AND owner = ?",
	createKeys: "CREATE TABLE IF NOT EXISTS `%s` (name BINARY(64) PRIMARY KEY) ENGINE=InnoDB",
	insertKey:  "INSERT IGNORE INTO `%s` (name) VALUES (?)",
	selectKey:  "SELECT 1 FROM `%s` WHERE name = ? FOR UPDATE",
	lostRace: func(err error) bool {
		// Inserts that waited for the same delete deadlock, and one survives.
		const deadlock = 1213
		return errors.Is(err, &mysql.MySQLError{Number: deadlock})
	},
}

func mysqlConnector(s server, dial dialFunc) (driver.Connector, error) {
	config := mysql.NewConfig()
	config.Addr, config.TLS, config.DialFunc = s.Endpoints[0], s.tls, dial
	config.User, config.Passwd, config.DBName = s.Username, s.Password, s.Database
	config.Logger = &mysql.NopLogger{}
	config.InterpolateParams = true // one round trip for a statement, not two
	return mysql.NewConnector(config)
}

// mysqlSettings has what only MariaDB knows in /*M! */, and what only MySQL knows
// in /*!50708 */. MariaDB's idle timeouts for transactions would replace the lease.
func mysqlSettings(lease time.Duration) string {
	return fmt.Sprintf(`SET autocommit = 1, wait_timeout = %d, innodb_lock_wait_timeout = %[2]s, lock_wait_timeout = %[2]s
		/*M! , max_statement_time = 0, idle_transaction_timeout = 0,
			idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0 */
		/*!50708 , max_execution_time = 0 */`,
		int64(math.Ceil(lease.Seconds())), aYear)
}
