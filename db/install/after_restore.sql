-- Runs in the transaction that loaded a backup, with the backup's own functions, before anything can see its jobs.
insert into kernel.login (role_name, character_id, is_service)
select session_user, min(character_id), true from kernel.login where is_service
on conflict (role_name) do update set is_service = true, is_node = false;
-- A role of the same name in this cluster may be anyone's.
delete from kernel.login where is_service and role_name <> session_user;

select to_regprocedure('kj.settle_restored(boolean)') is not null as revokes_tokens \gset
\if :revokes_tokens
  select kj.settle_restored(:keep_tokens);
\else
  -- The function in an older backup keeps every token. They are revoked before it counts them, and dated after it.
  update kernel.token set revoked_at = 'infinity' where revoked_at is null and not :keep_tokens;
  select kj.settle_restored();
  update kernel.token set revoked_at = (select created_at from kernel.operation order by id desc limit 1)
  where revoked_at = 'infinity';
\endif

-- A backup holds no grants. This makes the next migration reload the functions and grant them afresh.
revoke execute on all functions in schema kj, kj_worker, kernel from public;
update kernel.release set digest = 'restored';
