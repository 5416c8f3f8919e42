create or replace function kj_worker.note_chore(worker uuid, name text, error text, hint text)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  if error is null then
    delete from kernel.failing_chore f where f.worker_id = worker and f.chore = name collate "C";
    return;
  end if;
  insert into kernel.failing_chore as f (worker_id, chore, error, hint, failures, since)
  select w.id, name, error, hint, 1, kernel.now() from kernel.worker w where w.id = worker
  on conflict (worker_id, chore) do update set error = excluded.error, hint = excluded.hint, failures = f.failures + 1;
end $$;

comment on function kj_worker.note_chore is 'Record that a round of a worker''s chore failed or, with no error, passed.';
