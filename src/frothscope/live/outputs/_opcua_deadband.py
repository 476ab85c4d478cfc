"""A deadband that holds back small changes of a value, and never a change of its status.

That is OPC UA's rule (part 4, DataChangeFilter). asyncua compares the values alone, and fails on a
null one, so that its subscribers would keep a dead camera's last value as Good.
"""

from typing import Any

from asyncua import Server, ua
from asyncua.server.monitored_item_service import MonitoredItemService, MonitoredItemValues


class _Items(MonitoredItemService):
    def _is_deadband_exceeded(self, values: MonitoredItemValues, flt: ua.DataChangeFilter) -> bool:
        old, new = values.get_old_datavalue(), values.get_current_datavalue()
        if old is None or new is None or old.StatusCode != new.StatusCode:
            return True
        is_number = new.Value is not None and type(new.Value.Value) in (int, float)
        return not is_number or super()._is_deadband_exceeded(values, flt)


def mend_deadbands(server: Server) -> None:
    """Give each subscription of this server the right filter. Other servers keep asyncua's."""
    service = server.iserver.subscription_service
    create = service.create_subscription

    async def create_mended(*arguments: Any, **options: Any) -> ua.CreateSubscriptionResult:
        created = await create(*arguments, **options)
        subscription = service.subscriptions[created.SubscriptionId]
        subscription.monitored_item_srv = _Items(subscription, service.aspace)
        return created

    service.create_subscription = create_mended
