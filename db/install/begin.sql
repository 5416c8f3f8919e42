-- Opens every run of `kj db migrate`. The lock makes a second run wait, then find nothing to do.
select pg_advisory_xact_lock(hashtextextended('kaijutsu.migrate', 0));
set local client_min_messages = warning;
set local check_function_bodies = off;

-- dbmate's own table, in the place where dbmate puts it, so that either tool can follow the other.
create table if not exists schema_migrations (version varchar primary key);
