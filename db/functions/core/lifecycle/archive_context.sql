create or replace function kj.archive_context(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  if exists (select from kernel.summary where scribe_id = target and state = 'pending') then
    perform kernel.fail_summary(target, 'its scribe was archived', 'ask for it again');
    return kernel.describe_context(target);
  end if;
  return kernel.archive(target);
end $$;

comment on function kj.archive_context is
  'Cancel a context''s turn, make it read-only and free its label. Its children are untouched. kj.promote revives it.';
