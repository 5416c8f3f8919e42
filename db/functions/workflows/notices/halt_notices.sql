create or replace function kernel.halt_notices()
returns void
language sql
as $$ update kernel.notice_post set due_at = null, error = 'a backup was restored' where due_at is not null $$;

comment on function kernel.halt_notices is 'After a restore, post nothing that may have been posted since the backup.';
