create or replace function kernel.lock_routing(contexts bigint[] default '{}')
returns void
language plpgsql
as $$
begin
  -- The contexts first, so that an answer being given is waited for and then seen.
  perform kernel.lock_contexts(contexts || array(select context_id from kernel.pending));
  -- An ask is routed under a share of this lock, so none can be on its way in.
  perform from kernel.setting for update;
end $$;

comment on function kernel.lock_routing is 'Hold still the pending asks and who reviews new ones.';
