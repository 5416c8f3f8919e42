create or replace function kernel.bring_to_recent(target bigint)
returns void
language plpgsql
as $$
begin
  update kernel.context set state = 'open', seat = null, dismissed_at = null where id = target;
  update kernel.head set active_at = kernel.now() where context_id = target;
  perform kernel.run_deferred_setup(target);
exception when unique_violation then
  perform kernel.refuse_label(label) from kernel.context where id = target;
end $$;

comment on function kernel.bring_to_recent is 'Open a locked context and put it in the first RECENT seat.';
