create or replace function kj.set_window(context text, last integer, prefix integer default 0)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  if last not between 1 and 1000000 or prefix is null or prefix not between 0 and 1000000 then
    raise 'a window cannot keep the first % and the last % blocks', prefix, last
      using errcode = 'KJ310', hint = 'pin 0 to 1000000 blocks, and keep 1 to 1000000 of the last';
  end if;
  update kernel.context set window_last = last, window_prefix = case when last is not null then prefix end
  where id = target;
  perform kernel.close_conversation(target);
  return kernel.record_change(target, 'windowed');
end $$;

comment on function kj.set_window is
  'Send the model only a pinned prefix and the last blocks, cut at whole turns. Null sends all.';
