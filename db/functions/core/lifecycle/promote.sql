create or replace function kj.promote(context text, seat integer default null)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  was kj.contexts := kernel.describe_context(target);
  free integer;
begin
  if was.placement = 'active' and seat is null then
    return was;
  elsif was.placement = 'horizon' then
    perform kernel.require_active(c.performer_id) from kernel.context c where c.id = target;
    perform kernel.bring_to_recent(target);
    update kernel.job j set available_at = kernel.now() where j.context_id = target and j.available_at = 'infinity';
  end if;

  if was.placement <> 'horizon' or seat is not null then
    perform kernel.lock_forest();
    select min(n) into free from generate_series(0, 9) n
    where n = coalesce(promote.seat, n) and not exists (
      select from kernel.context c where c.seat = n and c.id <> target
    );
    if free is null then
      raise '%', coalesce('ACTIVE seat ' || seat || ' is not free', 'all ten ACTIVE seats are taken')
        using errcode = 'KJ313', hint = 'seats are 0 to 9; free one with `kj context demote`';
    end if;
    update kernel.context c set seat = free where c.id = target;
  end if;
  return kernel.record_change(target, 'promoted');
end $$;

comment on function kj.promote is
  'One step in: from beyond the horizon to RECENT, reviving an archived context, then to ACTIVE. A seat goes straight '
  'there.';
